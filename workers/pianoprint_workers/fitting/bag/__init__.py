"""The paper's bag-of-features classifiers, as the recipe and the study fit them."""
