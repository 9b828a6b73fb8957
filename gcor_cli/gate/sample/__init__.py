"""What statistics are measured on: a sample of each batch's rows, in the forms that they share."""
