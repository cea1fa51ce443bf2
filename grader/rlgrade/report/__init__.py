"""What people read: tables, pages and the gradebook."""
