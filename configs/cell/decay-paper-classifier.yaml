# The Decay RNN as Bansal et al. 2021 ran it in their classifiers.
model:
  init_args:
    network:
      init_args:
        cell: decay
        cell_options: {activation: relu, bounded: false}
