"""Lay out corpora, and print their folders.

python -m tests.benchmarks.corpora nips4b yard
"""

import argparse

from tests.benchmarks.corpora.catalogue import CORPORA
from tests.benchmarks.harness import corpus

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("names", nargs="+", choices=CORPORA)
for name in parser.parse_args().names:
    print(corpus(name))
