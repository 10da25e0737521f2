# Every GPU of the node. Each gets its share of the same batches, so data.batch_size and the learning rate stay.
trainer:
  devices: auto
