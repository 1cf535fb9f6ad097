"""Makes moto's backup for a transaction cheap, and changes nothing else.

moto copies the table and its whole stream deeply, once for each item of a transaction. Only an Update
changes a stored item in place, so the backup for any other transaction can share items and stream records.
"""
import copy
import threading
import types

from moto.dynamodb import models

transaction = threading.local()
transact = models.DynamoDBBackend.transact_write_items


def transact_with_sharing(backend, items):
    transaction.shares = not any("Update" in item for item in items)
    try:
        return transact(backend, items)
    finally:
        transaction.shares = False


def backup(table):
    if not (isinstance(table, models.Table) and getattr(transaction, "shares", False)):
        return copy.deepcopy(table)
    saved = copy.copy(table)
    saved.items = copy.copy(table.items)
    if table.has_range_key:
        saved.items.update({key: dict(partition) for key, partition in table.items.items()})
    if table.stream_shard:
        saved.stream_shard = copy.copy(table.stream_shard)
        saved.stream_shard.table = saved
        saved.stream_shard.items = list(table.stream_shard.items)
    return saved


models.DynamoDBBackend.transact_write_items = transact_with_sharing
models.copy = types.SimpleNamespace(copy=copy.copy, deepcopy=backup)
