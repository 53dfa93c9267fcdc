"""The station as a member of its fleet: a participant, with its effects carried out."""

import logging
from collections.abc import Callable

from sqlalchemy import Connection

from airfed.clock import Clock, hour_of
from airfed.federation.messages import Message
from airfed.federation.participant import Effects, Enrolment, Participant
from airfed.federation.work import Work
from airfed.forecasting.task import ForecastTask, Frozen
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
        reason_to_decline: Callable[[], str | None],
    ) -> None:
        self._database = database
        self._clock = clock
        self._send = send
        self._start_work = start_work
        self._reason_to_decline = reason_to_decline
        with database.read() as connection:
            enrolment, position = participation.load(connection)
            offer = models.latest_offer(connection)
            # A model that is wanted but damaged is disowned, so that it is sent again.
            if offer and offer.status != "rejected" and not models.load(connection, run=offer.run):
                offer = None
        self.participant = Participant(station, enrolment, position, offer.run if offer else "")

    def apply(self, effects: Effects) -> None:
        self._store(effects)
        for message in effects.send:
            self._send(message)
        if effects.enrolment:
            _log_enrolment(effects.enrolment)
        if effects.freeze and (reason := self._reason_to_decline()):
            self.apply(self.participant.postpone(effects.freeze, reason))
        elif effects.freeze:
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
                trained_until = self._trained_until(connection, effects.publication.run)
                models.offer(connection, effects.publication, trained_until)

    def _trained_until(self, connection: Connection, run: str) -> int:
        """A model may descend from the last publication, and so has seen what that had."""
        enrolment, earlier = self.participant.enrolment, models.latest_offer(connection)
        inherited = models.trained_until(connection, earlier.run) if earlier else 0
        if not participation.trained_in(connection, run):
            return inherited
        is_held = enrolment and enrolment.run == run and enrolment.samples
        if enrolment and is_held and isinstance(task_for(enrolment.job), ForecastTask):
            return max(inherited, Frozen.of(enrolment.data).trained_until)
        # The run's data is no longer held, so only hours still to come are surely unseen.
        return hour_of(self._clock.time())


def _log_enrolment(enrolment: Enrolment) -> None:
    run = f"run {enrolment.run} of {enrolment.job.name}"
    if enrolment.ended:
        log.info("%s has ended", run)
    elif enrolment.refusal:
        log.warning("declined %s: %s", run, enrolment.refusal)
    else:
        log.info("accepted %s, with %d training samples", run, enrolment.samples)
