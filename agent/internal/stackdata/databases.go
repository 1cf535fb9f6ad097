package stackdata

import "muster/shared/protocol"

func databaseItems(run protocol.Run) object {
	items := object{}
	for _, d := range run.Databases {
		name := d.Identifier
		if items[name] != nil { // in another region
			name += "_" + d.Region
		}
		items[name] = object{
			"rds_db_instance_arn": d.ARN, "db_instance_identifier": d.Identifier, "address": orNull(d.Address), "port": portOf(d),
			"db_user": d.User, "db_password": d.Password, "engine": orNull(d.Engine), "region": d.Region,
		}
	}
	return items
}

func rdsInstances(run protocol.Run) []object {
	list := []object{}
	for _, d := range run.Databases {
		list = append(list, object{
			"arn": d.ARN, "db_instance_identifier": d.Identifier, "address": orNull(d.Address), "port": portOf(d),
			"db_user": d.User, "engine": orNull(d.Engine), "region": d.Region,
		})
	}
	return list
}

func portOf(d protocol.Database) any {
	if d.Port == 0 {
		return nil
	}
	return d.Port
}
