"""The report on a system: what is worked out for each section, and the page that shows it."""
