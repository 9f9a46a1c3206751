"""From files to results: line estimates up with a reference, run metrics, and summarise them."""
