"""The output folder: results, sheets and pages."""
