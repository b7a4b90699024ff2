"""`cipherhop broker`."""

from functools import partial

from ..broker.node import BrokerNode
from .lab_options import add_node_options, run_node

configure = add_node_options
run = partial(run_node, BrokerNode)
