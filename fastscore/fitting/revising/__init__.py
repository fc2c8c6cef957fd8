"""Working on a given card: new points for its bins, another scale or event rate, and what its record keeps."""
