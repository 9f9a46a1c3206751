"""Run a job for each recording on threads, in processes or on a Dask cluster, with progress."""
