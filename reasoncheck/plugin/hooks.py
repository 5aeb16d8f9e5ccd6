"""The plugin's entry point. In a project with no reasoning tests it does nothing but load."""

import pytest

from reasoncheck.plugin import options
from reasoncheck.plugin.context import CONTEXT, Context
from reasoncheck.plugin.fixtures import fixtures_plugin


def pytest_addoption(parser: pytest.Parser, pluginmanager: pytest.PytestPluginManager) -> None:
    options.declare(parser)
    # Registered this early, the fixtures give way to a project's own of the same names.
    pluginmanager.register(fixtures_plugin(), "reasoncheck-fixtures")


def pytest_configure(config: pytest.Config) -> None:
    from reasoncheck.plugin.collector import Collector
    from reasoncheck.plugin.outcomes import Outcomes

    config.addinivalue_line(
        "markers",
        "reasoning(name): count this test's failed assertions as misses of name.pass_rate",
    )
    context = config.stash[CONTEXT] = Context(config)
    config.add_cleanup(context.close)
    config.pluginmanager.register(Collector(context), "reasoncheck-collector")
    config.pluginmanager.register(Outcomes(context), "reasoncheck-outcomes")
    if context.is_controller:
        from reasoncheck.plugin import html
        from reasoncheck.plugin.controller import Controller

        controller = Controller(context)
        config.pluginmanager.register(controller, "reasoncheck-controller")
        html.register(config, lambda: controller.run)
