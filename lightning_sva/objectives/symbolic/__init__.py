"""Systems that answer through symbols, and so need a way of training of their own."""
