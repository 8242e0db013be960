"""Column types for text. PostgreSQL's own cannot hold a NUL."""

import sqlalchemy as sql


class Text(sql.TypeDecorator[str]):
    """For words. A character that cannot be stored is replaced."""

    impl = sql.Text
    cache_ok = True

    def process_bind_param(self, value: str | None, _: sql.Dialect) -> str | None:
        return value and value.replace("\0", "?").encode(errors="replace").decode()


class _Utf8(sql.TypeDecorator[str]):
    impl = sql.LargeBinary
    cache_ok = True

    def process_bind_param(self, value: str | None, _: sql.Dialect) -> bytes | None:
        return None if value is None else value.encode()

    def process_result_value(self, value: bytes | None, _: sql.Dialect) -> str | None:
        return None if value is None else value.decode()


ExactText = sql.Text().with_variant(_Utf8(), "postgresql")
"""For files, which come back as they were."""
