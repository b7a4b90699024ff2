"""The fog node: store, deeper analysis, results to the cloud and export."""
