"""The errors that airfed raises on purpose. Each message names the cause, and the cure if known."""


class AirfedError(Exception):
    """Something that a user can understand and put right. Shown without a traceback."""


class InputError(AirfedError, ValueError):
    """A file, option, job or setting cannot be used."""


class StoreError(AirfedError):
    """A database cannot be opened, read or written."""


class SensorError(AirfedError):
    """A sensor is absent or gave no usable answer."""


class BrokerError(AirfedError, ConnectionError):
    """The broker or the aggregator cannot be reached."""


class MessageError(AirfedError, ValueError):
    """Bytes from another node or process are not what the protocol allows."""


class TrainingError(AirfedError):
    """The worker could not do what it was asked."""


class RunError(AirfedError):
    """A run ended without a model."""
