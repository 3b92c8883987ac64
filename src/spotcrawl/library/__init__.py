"""What `import spotcrawl` offers. Import it from there: these modules are internal."""
