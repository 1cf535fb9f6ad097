name 'shop'
version '1.0.0'
description 'A web layer that serves a page, and a balancer layer that lists the web hosts'
