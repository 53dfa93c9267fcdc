"""The station as a member of its fleet: a participant, with its effects carried out."""

import logging
from collections.abc import Callable

from airfed.clock import Clock
from airfed.federation.messages import Message, Publication
from airfed.federation.participant import Effects, Enrolment, Participant
from airfed.federation.work import Work
from airfed.forecasting.task import ForecastTask
from airfed.learning.enrolling import answer
from airfed.learning.plugins import task_for
from airfed.store.database import Database
from airfed.store.station import models, participation

log = logging.getLogger(__name__)


class Member:
    """Picks up from the database wherever the last client left off."""

    def __init__(
        self,
        station: str,
        database: Database,
        clock: Clock,
        send: Callable[[Message], None],
        start_work: Callable[[Enrolment, Work], None],
    ) -> None:
        self._database = database
        self._clock = clock
        self._send = send
        self._start_work = start_work
        with database.read() as connection:
            enrolment, position = participation.load(connection)
            offer = models.latest_offer(connection)
        self.participant = Participant(station, enrolment, position, offer.run if offer else "")

    def apply(self, effects: Effects) -> None:
        self._store(effects)
        for message in effects.send:
            self._send(message)
        if effects.enrolment:
            _log_enrolment(effects.enrolment)
        if effects.freeze:
            self.apply(answer(self.participant, effects.freeze, self._database))
        if effects.work and self.participant.enrolment:
            self._start_work(self.participant.enrolment, effects.work)

    def _store(self, effects: Effects) -> None:
        if not (effects.position or effects.publication):
            return
        enrolment = self.participant.enrolment
        with self._database.write() as connection:
            for record in (effects.enrolment, effects.position):
                if record:
                    participation.save(connection, record)
            if effects.update and enrolment:
                participation.add_round(connection, enrolment, effects.update, self._clock.time())
            if effects.publication:
                trained_until = _trained_until(effects.publication, enrolment)
                models.offer(connection, effects.publication, trained_until)


def _trained_until(publication: Publication, enrolment: Enrolment | None) -> int:
    if enrolment is None or enrolment.run != publication.run or not enrolment.samples:
        return 0
    task = task_for(enrolment.job)
    return task.trained_until(enrolment.data) if isinstance(task, ForecastTask) else 0


def _log_enrolment(enrolment: Enrolment) -> None:
    run = f"run {enrolment.run} of {enrolment.job.name}"
    if enrolment.ended:
        log.info("%s has ended", run)
    elif enrolment.refusal:
        log.warning("declined %s: %s", run, enrolment.refusal)
    else:
        log.info("accepted %s, with %d training samples", run, enrolment.samples)
