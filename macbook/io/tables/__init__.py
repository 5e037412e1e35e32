"""From bytes to cells: any file of rows and columns becomes a :class:`Table`."""
