"""Label formats. Each is one module with a `LabelFormat`; `registry` lists them."""
