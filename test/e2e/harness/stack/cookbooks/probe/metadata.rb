name 'probe'
version '1.0.0'
description 'Leaves traces of each run in the root folder of its host'
