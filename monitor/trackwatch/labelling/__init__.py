"""Labels on their way in and out: joining, importing, exporting, and asking for them."""
