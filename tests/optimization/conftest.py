from tests.measurement.studies import empty_cache, write_study

__all__ = ["empty_cache", "write_study"]
