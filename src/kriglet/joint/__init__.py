"""The joint distribution of several rows: their covariance, their draws and their totals."""
