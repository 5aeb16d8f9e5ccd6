"""The host process. It reads its orders from stdin, and exits when stdin closes."""

import json
import os
import shutil
import signal
import sys
import threading
from contextlib import closing, suppress
from multiprocessing import AuthenticationError
from multiprocessing.connection import Connection, Listener
from pathlib import Path
from queue import SimpleQueue
from typing import BinaryIO

from reasoncheck import registry
from reasoncheck.cases.store import CaseStore
from reasoncheck.core.errors import as_model_error
from reasoncheck.core.model_options import ModelOptions
from reasoncheck.core.request import request_from_json
from reasoncheck.core.row import Json
from reasoncheck.core.settings import Settings
from reasoncheck.engine.plan import Plan
from reasoncheck.engine.session import Session
from reasoncheck.host.channels import private_channels
from reasoncheck.host.client import Address, outcome_to_json, receive, send
from reasoncheck.host.replicas import open_replicas


def main() -> None:
    inbox, channel = private_channels()

    def tell(facts: Json) -> None:
        with suppress(OSError):
            channel.write(json.dumps(facts) + "\n")

    orders = json.loads(inbox.readline())
    address = Address(Path(orders["folder"]), orders["key"])
    last_words: SimpleQueue[str] = SimpleQueue()
    threading.Thread(target=_follow_controller, args=(inbox, address.folder, last_words)).start()
    sys.path.extend(path for path in orders["path"] if path not in sys.path)
    settings = Settings(orders["settings"])
    try:
        opener = open_replicas if settings.of(ModelOptions).replicas else None
        session = Session(settings, tell, opener, shared=True)
        with closing(CaseStore(address.folder)) as store:
            session.start(registry.catalog(), Plan.read(address.folder) or Plan(), store)
        listener = Listener(address.socket, backlog=128, authkey=address.key.encode())
    except Exception as error:
        tell({"fatal": str(as_model_error(error)), "exit_code": as_model_error(error).exit_code})
        return
    threading.Thread(target=_accept, args=(listener, session), daemon=True).start()
    session.progress.tell(ready=True)
    try:
        if last_words.get() == "keep":
            session.keep_replies()
        else:
            session.close()
    finally:
        session.progress.tell(closed=True)


def _follow_controller(inbox: BinaryIO, folder: Path, last_words: SimpleQueue[str]) -> None:
    """A line says how the run ended. The pipe closes however the controller ends."""
    for line in inbox:
        last_words.put(json.loads(line))
    shutil.rmtree(folder, ignore_errors=True)
    if os.name == "posix" and os.getpgrp() == os.getpid():
        os.killpg(0, signal.SIGKILL)
    os._exit(0)


def _accept(listener: Listener, session: Session) -> None:
    while True:
        with suppress(AuthenticationError, EOFError, ConnectionError):
            threading.Thread(target=_serve, args=(listener.accept(), session), daemon=True).start()


def _serve(connection: Connection, session: Session) -> None:
    with connection, suppress(EOFError, OSError):
        while True:
            requests, again = receive(connection)
            try:
                outcomes = session.ask(list(map(request_from_json, requests)), again=again)
            except Exception as error:
                send(connection, {"fatal": str(as_model_error(error))})
            else:
                send(connection, {"outcomes": list(map(outcome_to_json, outcomes))})


if __name__ == "__main__":
    main()
