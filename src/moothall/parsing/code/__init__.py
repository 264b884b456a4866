"""Find the code in a reply, work out which of it runs, and analyse Python source."""
