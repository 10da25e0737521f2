# A Weights & Biases sweep over `sva fit`: `wandb sweep sweep.yaml`, then `wandb agent ID` on each machine.
# A parameter is any flag of `sva fit`. Fixed flags, such as --data.path=FILE, go into `command`.
program: sva
command: ["${env}", "${program}", fit, --wandb, --config=objective/classifier, "${args}"]
method: bayes
metric: {name: best/validation_loss, goal: minimize} # never a test result
parameters:
  model.learning_rate: {distribution: log_uniform_values, min: 0.001, max: 0.03}
  model.network.cell: {values: [lstm, gru, onlstm, decay]}
  model.network.hidden_width: {values: [50, 100, 200]}
