from tests.support.update_storage import storage

__all__ = ["storage"]
