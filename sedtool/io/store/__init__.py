"""Our HDF5 files: features, models and probabilities. This package is the only user of h5py."""
