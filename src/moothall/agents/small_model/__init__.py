"""How a small model decides: code narrows each decision, and the model settles the rest."""
