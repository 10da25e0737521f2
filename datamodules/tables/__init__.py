"""Tables with named columns, however a spreadsheet or a person saved them."""
