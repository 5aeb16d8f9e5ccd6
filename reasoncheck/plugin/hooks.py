"""The plugin's entry point. In a project with no reasoning tests it does nothing but load."""

import sys
from contextlib import chdir, suppress

import pytest

from reasoncheck.core.errors import UsageError
from reasoncheck.plugin import options
from reasoncheck.plugin.fixtures import fixtures_plugin
from reasoncheck.plugin.state import RUN_STATE, RunState


def pytest_addoption(parser: pytest.Parser, pluginmanager: pytest.PytestPluginManager) -> None:
    options.declare(parser)
    # Registered this early, the fixtures give way to a project's own of the same names.
    pluginmanager.register(fixtures_plugin(), "reasoncheck-fixtures")


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    early_config.add_cleanup(lambda: _disown_earlier_run(early_config))


def _disown_earlier_run(config: pytest.Config) -> None:
    """pytest can give up before any run begins, as on an unknown flag or a broken conftest."""
    error = sys.exception()
    if RUN_STATE in config.stash or not isinstance(error, Exception):
        return
    with suppress(UsageError, pytest.UsageError), chdir(config.invocation_params.dir):
        out, suite = options.path_of(config, "out"), options.path_of(config, "evals")
        tests = config.known_args_namespace.file_or_dir or config.getini("testpaths")
        in_suite = suite and any(
            options.lies_in(suite, config.invocation_params.dir, t) for t in tests
        )
        if out and (out / "cases.jsonl").exists() and (in_suite or options.typed_flags(config)):
            from reasoncheck.plugin.controller import new_runner

            why = UsageError("pytest stopped before the run began. See its output.")
            new_runner(config).close(why)


def pytest_configure(config: pytest.Config) -> None:
    from reasoncheck.plugin.collection import CollectionPlugin
    from reasoncheck.plugin.reports import ReportPlugin, WorkerPlugin

    config.addinivalue_line(
        "markers",
        "reasoning(name): count this test's failed assertions as misses of name.pass_rate",
    )
    state = config.stash[RUN_STATE] = RunState(config)
    config.add_cleanup(state.close)
    config.pluginmanager.register(CollectionPlugin(state), "reasoncheck-collection")
    config.pluginmanager.register(ReportPlugin(state), "reasoncheck-reports")
    if state.is_controller:
        from reasoncheck.plugin import html
        from reasoncheck.plugin.controller import ControllerPlugin

        controller = ControllerPlugin(state)
        config.pluginmanager.register(controller, "reasoncheck-controller")
        html.register(config, lambda: controller.run)
    else:
        config.pluginmanager.register(WorkerPlugin(), "reasoncheck-worker")
