"""What joins the form, the grid, the ranking and the review, which never import each other."""
