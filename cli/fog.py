"""`cipherhop fog`."""

from functools import partial

from ..fog.node import Fog
from .lab_options import add_node_options, run_node

configure = add_node_options
run = partial(run_node, Fog)
