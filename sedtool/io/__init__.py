"""Everything that reads or writes files: audio, annotations, data sets and the HDF5 store."""
