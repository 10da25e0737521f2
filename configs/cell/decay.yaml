model:
  init_args:
    network:
      init_args:
        cell: decay
