"""The arrays of firms, households and countries, calibrated to a scenario."""
