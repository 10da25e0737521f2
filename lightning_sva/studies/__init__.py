"""Studies: a recipe, the one runner that serves all recipes, and the analysis of each study."""
