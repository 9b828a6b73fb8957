"""What statistics are measured on: a table's typed columns, and a sample of each batch's rows."""
