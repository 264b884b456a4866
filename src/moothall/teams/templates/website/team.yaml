# A small static site. A questioner asks for it step by step, and after each step the site is
# started in the sandbox and its pages are fetched.
#
#   moothall run team.yaml --sample --out site
#   moothall run team.yaml "A site for a chess club, with a page of fixtures" --out site
#
# The probe shows that pages load and links lead somewhere, and a judge reads the finished site.
# To have a strong model ask in place of client.py, give `client` instructions.
name: website
description: Builds a small static website
sample:
  goal: A tiny site for a bakery, with the pages index.html and menu.html.
agents:
  client: {python: client.py:client}
  developer:
    instructions: >-
      You are a web developer. Reply with the file that is asked for: its name on one line, and
      then a code block. Keep it under 15 lines. Give a page a title
      and links to the other pages. Use no images, styles or scripts.
    writes: files
steps:
  ask: {agent: client, next: build, on_pass: done, max_visits: 12}
  build:
    agent: developer
    checks:
      - {command: python probe.py --unfinished, files: probe.py, name: pages load}
    on_pass: ask
    max_visits: 12
checks:
  - {command: python probe.py, files: probe.py, name: site works}
  - judge: The site's files have the pages and the content that were asked for.
budget: {seconds: 1800}
