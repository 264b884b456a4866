# A small static site. A questioner asks for it step by step, and after each step the site is
# started in the sandbox and its pages are fetched.
#
#   moothall run team.yaml --sample --out site
#   moothall run team.yaml "A site for a chess club, with a page of fixtures" --out site
#
# The probe shows that pages load and links lead somewhere, not that the site is any good.
name: website
description: Builds a small static website
sample:
  goal: A tiny site for a bakery, with the pages index.html and menu.html.
agents:
  client:
    instructions: >-
      You order a static website from a developer, one page at a time, beginning with index.html.
      Say in one or two sentences what the page should hold. Write no code. Conclude when every
      page is there.
  developer:
    instructions: >-
      You are a web developer. Reply with the files that are new or changed, each as a code block
      that opens like ```html index.html. Keep each under 15 lines, give each page a title, link the pages to
      each other, and use no images or scripts.
    writes: files
steps:
  ask: {agent: client, next: build, on_pass: done, max_visits: 12}
  build:
    agent: developer
    requires: {artifact: index.html}
    checks:
      - {command: python probe.py --unfinished, files: probe.py, name: pages load}
    on_pass: ask
    max_visits: 12
checks:
  - python: pages.py:named_pages
  - {command: python probe.py, files: probe.py, name: site works}
budget: {seconds: 1800}
