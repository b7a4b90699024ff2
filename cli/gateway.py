"""`cipherhop gateway`."""

from functools import partial

from ..gateway.node import Gateway
from .lab_options import add_node_options, run_node

configure = add_node_options
run = partial(run_node, Gateway)
