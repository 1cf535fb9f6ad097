"""Spares moto work that cannot change its answers, as it is otherwise too slow for the rig."""
import copy
import functools
import threading
import types

import jsonpath_ng.ext
from moto.core import responses
from moto.dynamodb import models
from moto.moto_server.werkzeug_app import DomainDispatcherApplication as Dispatcher

transaction = threading.local()
transact = models.DynamoDBBackend.transact_write_items
query = models.Table.query


def transact_with_sharing(backend, items):
    transaction.shares = not any("Update" in item for item in items)
    try:
        return transact(backend, items)
    finally:
        transaction.shares = False


def backup(table):
    """moto copies the table and its stream deeply for each item of a transaction, in case it must roll back.
    Only an Update changes an item in place, so for any other transaction the copy can share the items."""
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


def query_one_partition(table, hash_key, *args, **kwargs):
    """moto sorts the whole table before it picks the partition."""
    if table.has_range_key and not table.global_indexes and not table.indexes:
        whole, table = table, copy.copy(table)
        table.items = {hash_key: dict(whole.items.get(hash_key, {}))}
    return query(table, hash_key, *args, **kwargs)


models.DynamoDBBackend.transact_write_items = transact_with_sharing
models.copy = types.SimpleNamespace(copy=copy.copy, deepcopy=backup)
models.Table.query = query_one_partition
# Each request would list moto's own folders and methods again.
Dispatcher.get_backend_for_host = functools.cache(Dispatcher.get_backend_for_host)
responses.method_names_from_class = functools.cache(responses.method_names_from_class)
# Each event would build a parser eight times over.
jsonpath_ng.ext.parse = functools.cache(jsonpath_ng.ext.parse)
