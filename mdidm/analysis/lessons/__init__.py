"""What the lessons compute. Their graphs are recipes, so that each pair fits in a link."""
