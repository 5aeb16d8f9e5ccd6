"""Refusing a run whose ini file was chosen by the value of one of our flags.

pytest picks its ini file before it knows our flags, so it takes the path in `--rc-pairs ../x.json`
for a test path. It may then read another ini file, or none, and the gates are silently lost.
"""

from itertools import pairwise

import pytest
from _pytest.config.findpaths import determine_setup

from reasoncheck.core.errors import UsageError
from reasoncheck.plugin.options import all_options


def require_intended_ini(config: pytest.Config) -> None:
    start = config.invocation_params.dir
    flags = {option.flag for option in all_options() if not option.is_switch}
    spaced = [
        (flag, value)
        for flag, value in pairwise(map(str, config.invocation_params.args))
        if flag in flags
    ]
    if not spaced or config.getoption("inifilename"):
        return
    intended = determine_setup(
        inifile=None,
        override_ini=None,
        args=config.getoption("file_or_dir"),
        rootdir_cmd_arg=config.getoption("rootdir"),
        invocation_dir=start,
    )[1]
    if intended != config.inipath:
        joined = " ".join(f"{flag}={value}" for flag, value in spaced)
        raise UsageError(
            "pytest took a flag's value for a test path, and so read "
            f"{config.inipath or 'no ini file'} in place of {intended or 'none'}, "
            f"which changes the gates. Write {joined} instead."
        )
