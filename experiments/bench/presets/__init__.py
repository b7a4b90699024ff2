"""The studies that `cipherhop bench` repeats: settings in TOML, reported figures in CSV."""
