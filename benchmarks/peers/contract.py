"""Load a contract twice, as any comparison of before and after must: contract.py FILE."""

import sys

import yaml

for _ in range(2):
    with open(sys.argv[1], "rb") as file:
        yaml.load(file, yaml.CSafeLoader)
