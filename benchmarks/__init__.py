"""cipherhop beside its peers: each module's `main()` prints ratios taken within one run."""
