package 'haproxy'
include_recipe 'haproxy::configure'
